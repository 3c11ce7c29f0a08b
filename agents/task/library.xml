<!-- What a task can include. The thresholds are common starting points, to be tuned. -->
<library>
  <entry name="speed-limit" speed="Speed" limit="50 km/h" lasting="2s" construct="Safety" severity="minor">
    <construct name="$construct" values="bad good" score="time"/>
    <rule id="$id" penalty="hard" severity="$severity">($speed above $limit) for $lasting -> $construct = $worst</rule>
    <rule id="$id.kept">$speed above 3 km/h -> $construct = $best</rule>
    <hint rule="$id">Slow down: you are over the speed limit.</hint>
  </entry>

  <entry name="following-distance" speed="Speed" gap="Gap" limit="1.2 s" lasting="2s" construct="Safety" severity="minor">
    <construct name="$construct" values="bad good" score="time"/>
    <rule id="$id" penalty="hard" severity="$severity">($speed above 15 km/h and ($gap) / ($speed) below $limit) for $lasting -> $construct = $worst</rule>
    <rule id="$id.kept">$speed above 3 km/h and $gap above 0 m -> $construct = $best</rule>
    <hint rule="$id">Drop back: leave two seconds to the vehicle ahead.</hint>
  </entry>

  <!-- One jump in speed, as where two logs are joined, is over before `lasting` is. -->
  <entry name="harsh-braking" speed="Speed" limit="3 m/s^2" lasting="0.6s" construct="Smoothness" severity="minor">
    <construct name="$construct" values="bad good" score="time"/>
    <rule id="$id" penalty="hard" severity="$severity">(rate[0.5s]($speed) below -($limit)) for $lasting -> $construct = $worst</rule>
    <rule id="$id.kept">$speed above 3 km/h -> $construct = $best</rule>
    <hint rule="$id">Look further ahead and brake earlier.</hint>
  </entry>

  <entry name="cornering" speed="Speed" lateral="LateralAcceleration" limit="4 m/s^2" lasting="0.5s" construct="Smoothness" severity="minor">
    <construct name="$construct" values="bad good" score="time"/>
    <rule id="$id" penalty="hard" severity="$severity">(abs($lateral) above $limit) for $lasting -> $construct = $worst</rule>
    <rule id="$id.kept">$speed above 3 km/h and abs($lateral) ≤ $limit -> $construct = $best</rule>
    <hint rule="$id">Slow down before the bend.</hint>
  </entry>

  <entry name="lane-keeping" offset="LaneOffset" limit="0.8 m" unless="false" lasting="1s" construct="Control" severity="minor">
    <construct name="$construct" values="bad good" score="time"/>
    <rule id="$id" penalty="hard" severity="$severity">(abs($offset) above $limit and not ($unless)) for $lasting -> $construct = $worst</rule>
    <rule id="$id.kept">abs($offset) ≤ $limit -> $construct = $best</rule>
    <hint rule="$id">Keep to the middle of your lane.</hint>
  </entry>

  <entry name="signalling" turning="Turning" indicator="Indicator" lasting="3s" construct="Signalling" severity="minor">
    <construct name="$construct" values="bad good"/>
    <require id="$id" construct="$construct" when="$turning" severity="$severity">($indicator) for $lasting</require>
    <hint rule="$id">Indicate in good time before you turn.</hint>
  </entry>

  <!-- `distance` is to the line, and negative once past it. -->
  <entry name="giving-way" when="Traffic = right" distance="Distance" within="10 m" overrun="0.5 m" construct="Priority" severity="major">
    <construct name="$construct" values="bad good"/>
    <require id="$id" construct="$construct" when="($when) and $distance below $within and prev ($distance above -($overrun))" severity="$severity">always ($distance above -($overrun))</require>
    <hint rule="$id">You had to give way.</hint>
  </entry>

  <entry name="red-light" when="Light = red" distance="Distance" within="30 m" overrun="0.5 m" construct="Priority" severity="major">
    <construct name="$construct" values="bad good"/>
    <require id="$id" construct="$construct" when="($when) and $distance below $within and prev ($distance above -($overrun))" severity="$severity">always ($distance above -($overrun))</require>
    <hint rule="$id">You crossed the line on red.</hint>
  </entry>

  <entry name="economy" speed="Speed" rpm="RPM" limit="3000 rpm" cruise="90 km/h" lasting="3s" construct="Economy" severity="none">
    <construct name="$construct" values="bad good" score="time"/>
    <rule id="$id" penalty="hard" severity="$severity">($rpm above $limit and $speed below $cruise) for $lasting -> $construct = $worst</rule>
    <rule id="$id.kept">$speed above 3 km/h and $rpm above 0 -> $construct = $best</rule>
    <hint rule="$id">Change up a gear.</hint>
  </entry>

  <entry name="motion" place="Position" over="1s" speed="Speed" acceleration="Acceleration" jerk="Jerk">
    <variable name="$speed" unit="km/h">speed[$over]($place)</variable>
    <variable name="$acceleration" unit="m/s^2">rate[$over]($speed)</variable>
    <variable name="$jerk" unit="m/s^3">rate[$over]($acceleration)</variable>
  </entry>

  <!-- The divisor is 0 unless the gap is closing, which leaves the time to collision unknown. -->
  <entry name="headway" speed="Speed" gap="Gap" over="0.5s" headway="Headway" ttc="TimeToCollision">
    <variable name="$headway" unit="s">($gap) / ($speed)</variable>
    <variable name="$ttc" unit="s">($gap) / ((abs(rate[$over]($gap)) - rate[$over]($gap)) / 2)</variable>
  </entry>
</library>
