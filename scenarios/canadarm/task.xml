<task id="canadarm" title="Canadarm2: inspect, grapple and move">
  <time from="Time" unit="s"/>

  <variable name="Exercise" values="none inspect grapple move"/>
  <variable name="Done" type="event"/>
  <!-- Between the station and the arm, or the payload while it is held. -->
  <variable name="Clearance" unit="m"/>
  <variable name="Collision" type="event"/>
  <variable name="TipSpeed" unit="m/s"/>
  <!-- Of the fastest joint, and to the nearest joint's stop. -->
  <variable name="JointSpeed" unit="deg/s"/>
  <variable name="JointMargin" unit="deg"/>
  <!-- The Jacobian's smallest singular value: 0 in a singularity. -->
  <variable name="Dexterity"/>
  <!-- How many of the monitors' cameras see the closest approach. -->
  <variable name="Views"/>
  <variable name="CamerasAdjusted" type="event"/>
  <variable name="Monitor1" values="port starboard forward elbow wrist keel aft nadir"/>
  <variable name="Monitor2" values="port starboard forward elbow wrist keel aft nadir"/>
  <variable name="Monitor3" values="port starboard forward elbow wrist keel aft nadir"/>
  <variable name="Brakes" type="bool"/>
  <variable name="Aligned" type="bool"/>
  <variable name="Snares" type="bool"/>
  <variable name="Rigid" type="bool"/>
  <variable name="Held" type="bool"/>
  <!-- From the shoulder to the wrist. No rule reads them, but a debrief draws the arm by them. -->
  <variable name="Joint1" unit="deg" optional="true"/>
  <variable name="Joint2" unit="deg" optional="true"/>
  <variable name="Joint3" unit="deg" optional="true"/>
  <variable name="Joint4" unit="deg" optional="true"/>
  <variable name="Joint5" unit="deg" optional="true"/>
  <variable name="Joint6" unit="deg" optional="true"/>
  <variable name="Joint7" unit="deg" optional="true"/>

  <belief name="Moving">JointSpeed above 0.01</belief>
  <belief name="NearStructure">Clearance below 2</belief>
  <belief name="PoorView">(Views = 0 and not Brakes) for 1s</belief>

  <construct name="Protocol" values="bad good"/>
  <construct name="Awareness" values="bad good"/>
  <construct name="Safety" values="bad good"/>
  <construct name="Handling" values="bad good"/>
  <construct name="Completion" values="bad good"/>

  <procedure id="start" construct="Protocol" reset="Brakes and not prev Brakes">
    <step id="cameras">CamerasAdjusted</step>
    <step id="move">Moving</step>
  </procedure>
  <procedure id="capture" construct="Protocol" reset="prev Snares and not Snares" severity="major">
    <step id="align">Aligned</step>
    <step id="snare">Snares</step>
    <step id="rigidize">Rigid</step>
    <step id="lift">Held and Moving</step>
  </procedure>

  <require id="keep-in-view" construct="Awareness" when="NearStructure" severity="minor">always not PoorView</require>
  <require id="clearance" construct="Safety" when="NearStructure" severity="minor">always (Clearance above 0.9)</require>
  <require id="slow-down" construct="Safety" when="NearStructure" severity="minor">always (TipSpeed below 0.15)</require>
  <rule id="near-collision" penalty="hard" severity="major">Clearance below 0.5 -> Safety = bad</rule>
  <rule id="collision" penalty="hard" severity="major">Collision -> Safety = bad</rule>
  <require id="joint-limit" construct="Handling" when="not Brakes" severity="minor">always (JointMargin above 10)</require>
  <require id="singularity" construct="Handling" when="not Brakes" severity="minor">always (Dexterity above 0.08)</require>

  <require id="inspect" construct="Completion" when="Exercise = inspect" severity="major">eventually[600s] (Done and Exercise = inspect)</require>
  <require id="grapple" construct="Completion" when="Exercise = grapple" severity="major">eventually[300s] (Done and Exercise = grapple)</require>
  <require id="move" construct="Completion" when="Exercise = move" severity="major">eventually[300s] (Done and Exercise = move)</require>
  <require id="finish" construct="Completion" severity="major">eventually (Exercise = none)</require>

  <hint rule="start.cameras.skipped">Set your cameras before you move the arm.</hint>
  <hint rule="capture.align.skipped">Line up on the fixture before you close the snares.</hint>
  <hint rule="capture.rigidize.skipped">Stop: rigidize before you lift the payload.</hint>
  <hint rule="clearance">Keep a metre from the structure.</hint>
  <hint rule="slow-down">Slow down within two metres of the structure.</hint>
  <hint rule="near-collision">Stop! You are {Clearance} m from the structure.</hint>
  <hint rule="joint-limit">A joint is near its stop. Turn it back.</hint>
  <hint rule="singularity">The arm is near a singularity. Draw it back.</hint>

  <!-- The tutor is told what might lead to a near collision, and finds out what does. -->
  <situation id="approach" when="not Brakes and Clearance below 3" mistakes="near-collision collision">
    <factor id="poor-view" when="NearStructure and PoorView">working without a camera on the closest approach</factor>
    <factor id="one-view" when="Views = 1">relying on a single monitor</factor>
    <factor id="fast" when="NearStructure and TipSpeed above 0.15">moving fast near the structure</factor>
    <factor id="stretched" when="Dexterity below 0.15">working with the arm stretched out</factor>
    <factor id="laden" when="Held">carrying the payload</factor>
    <warning cause="poor-view">No camera shows the gap. Choose one that does before you go nearer.</warning>
    <explanation>You were {cause}, which is a likely cause of your near collisions.</explanation>
    <question>What brought you so near?</question>
  </situation>

  <pass minor="0" major="0"/>
</task>
