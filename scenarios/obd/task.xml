<task id="obd" title="Smooth and economical driving, from a car's diagnostic port">
  <time rate="1"/>

  <!-- Logs join several trips end to end. No car changes speed this fast, so a join is unknown. -->
  <variable name="Speed" unit="km/h" from="VehicleSpeedInstantaneous" range="0 250" max-rate="25" stale="3s"/>
  <variable name="RPM" unit="rpm" from="EngineRPM" range="0 9000" stale="3s"/>
  <variable name="Load" unit="%" from="EngineLoad" range="0 100" stale="3s"/>
  <variable name="Coolant" unit="degC" from="EngineCoolantTemperature" range="-40 150" stale="30s"/>
  <variable name="Acceleration" unit="m/s^2">change[2s](Speed) / 2 s</variable>

  <belief name="Moving">Speed above 3</belief>
  <belief name="Cold">Coolant below 50</belief>

  <construct name="Smoothness" values="harsh smooth" score="time"/>
  <construct name="Economy" values="wasteful thrifty" score="time"/>
  <active>Moving</active>

  <rule id="harsh-braking" penalty="hard" severity="minor">Acceleration below -3 -> Smoothness = harsh</rule>
  <rule id="harsh-acceleration" penalty="hard" severity="minor">Acceleration above 2.5 -> Smoothness = harsh</rule>
  <rule id="uneven-pace" penalty="2">Moving and std[10s](Acceleration) above 1 -> Smoothness = harsh</rule>
  <rule id="even-pace" penalty="1">Moving and abs(Acceleration) ≤ 2.5 -> Smoothness = smooth</rule>

  <rule id="late-shift" penalty="2">(RPM above 2500 and Speed below 90) for 3s -> Economy = wasteful</rule>
  <rule id="full-load" penalty="2">(Load above 90) for 5s -> Economy = wasteful</rule>
  <rule id="cold-revving" penalty="hard" severity="minor">Cold and (RPM above 2500) for 2s -> Economy = wasteful</rule>
  <rule id="light-foot" penalty="1">Moving and Load ≤ 90 -> Economy = thrifty</rule>

  <hint rule="harsh-braking">Look further ahead and brake earlier.</hint>
  <hint rule="harsh-acceleration">Pull away more gently.</hint>
  <hint rule="late-shift">Change up: the engine is at {RPM} rpm.</hint>
  <hint rule="cold-revving">Keep the revs down until the engine is warm.</hint>

  <pass minor="10" major="0" score="0.7"/>
</task>
