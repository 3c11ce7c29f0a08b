<task id="crossing" title="Urban driving: unmarked crossings">
  <time from="Time" unit="s"/>

  <variable name="Speed" unit="km/h" range="0 300"/>
  <variable name="Limit" unit="km/h"/>
  <!-- To the line of the next crossing: negative once past it. -->
  <variable name="Distance" unit="m"/>
  <!-- Where a vehicle is coming from, until it has cleared the crossing. -->
  <variable name="Traffic" values="none left right"/>
  <!-- To the vehicle ahead: 200 when there is none. -->
  <variable name="Gap" unit="m"/>
  <variable name="Turning" type="bool"/>
  <variable name="Indicator" type="bool"/>
  <variable name="Collision" type="event"/>
  <variable name="Area" values="urban rural motorway"/>
  <variable name="Weather" values="bad fair good"/>
  <variable name="Hour" range="0 24"/>
  <variable name="Headway" unit="s">Gap / Speed</variable>

  <condition>Area = urban</condition>
  <condition>Weather ≥ good</condition>
  <condition>Hour ≥ 6 and Hour ≤ 18</condition>

  <belief name="Speeding">(Speed above Limit + 3) for 2s</belief>
  <belief name="TooClose">(Speed above 15 and Headway below 1.2) for 2s</belief>
  <belief name="MustYield">Traffic = right and Distance below 10 and prev (Distance above -0.5)</belief>
  <intention name="Turn">Turning</intention>

  <construct name="Evaluation" values="bad good"/>
  <construct name="Safety" values="bad good" score="time"/>
  <construct name="Signalling" values="bad good"/>
  <active>Speed above 0</active>

  <require id="give-way" construct="Evaluation" when="MustYield" severity="major">always (Distance above -0.5)</require>
  <require id="signal" construct="Signalling" when="Turn" severity="minor">Indicator for 3s</require>
  <rule id="speeding" penalty="hard" severity="minor">Speeding -> Safety = bad</rule>
  <rule id="following" penalty="hard" severity="minor">TooClose -> Safety = bad</rule>
  <rule id="collision" penalty="hard" severity="major">Collision -> Safety = bad</rule>
  <rule id="steady" penalty="1">Speed above 0 and not Speeding and not TooClose -> Safety = good</rule>

  <hint id="brake" danger="true"
        when="Traffic = right and Distance above 0 and Speed * Speed above 7 m/s^2 * Distance and Speed above 10">
    Brake! Traffic from the right.
  </hint>
  <hint rule="give-way" danger="false">You had to give way to the traffic from the right.</hint>
  <hint rule="signal">Indicate at least three seconds before you turn.</hint>
  <hint rule="speeding">Slow down: the limit is {Limit} km/h.</hint>
  <hint rule="following">Drop back: leave two seconds to the car ahead.</hint>

  <tutor busy="change[1s](Speed) below -14"/>
  <pause>Pull over when it is safe, and take a short break.</pause>

  <situation id="crossing" when="Traffic = right and Distance above -8" mistakes="give-way brake">
    <factor id="hurry" when="once[0, 10s] (Speed above Limit)">hurrying</factor>
    <factor id="distraction" when="once[0, 15s] ((Gap above 100 and Speed below Limit - 8 and Speed above Limit - 16) for 2s)">letting your attention wander</factor>
    <factor id="indicator" when="Indicator">leaving the indicator on</factor>
    <factor id="late" when="Distance below 35 and Distance above 0 and Speed above 45">braking late</factor>
    <warning>Traffic from the right ahead. Be ready to stop.</warning>
    <warning>Traffic from the right ahead, and you are {cause}. Be ready to stop.</warning>
    <explanation>You were {cause}, and that is a likely cause of near misses at crossings.</explanation>
    <question>What made that crossing go wrong?</question>
    <praise>Good: you give way in time now.</praise>
    <exercise if="stuck">Next, practise approaching crossings at 30 km/h.</exercise>
  </situation>

  <situation id="slow-car" when="Gap below 100" mistakes="following">
    <factor id="hurry" when="once[0, 10s] (Speed above Limit)">hurrying</factor>
    <factor id="distraction" when="once[0, 15s] ((Gap above 100 and Speed below Limit - 8 and Speed above Limit - 16) for 2s)">letting your attention wander</factor>
    <factor id="indicator" when="once[0, 5s] Indicator">leaving the indicator on</factor>
    <warning>Slow car ahead. Keep your distance.</warning>
    <warning>Slow car ahead, and you are {cause}. Keep your distance.</warning>
    <explanation>Keep two seconds behind. You were {cause}, and that is a likely cause of closing in.</explanation>
    <question>What brought you so close?</question>
    <praise>Good: you keep your distance now.</praise>
  </situation>

  <pass minor="3" major="0" needs="give-way"/>
</task>
