<!-- The joints' origins and axes are those of the Space ROS demo model of Canadarm2. Everything else
     is made up. Group 1 is structure, 2 is the part of the arm that must keep clear of it, and 3 the
     rest. A camera is a site, which looks along its x axis before it is aimed. -->
<mujoco model="canadarm">
  <compiler angle="degree"/>
  <option gravity="0 0 0"/>
  <default>
    <geom contype="0" conaffinity="0" group="1"/>
    <joint range="-270 270"/>
  </default>
  <worldbody>
    <geom name="truss" type="box" pos="-1 0 -1.6" size="2 22 1"/>
    <geom name="spine" type="capsule" fromto="1 0 -2.5 7 0 -2.5" size="1.5"/>
    <geom name="laboratory" type="capsule" fromto="9 -10 -2.5 9 10 -2.5" size="2.1"/>
    <geom name="airlock" type="box" pos="9 0 1" size="1 1 1.5"/>
    <geom name="port-deck" type="box" pos="4 -8 -0.9" size="3 2.5 0.3"/>
    <geom name="starboard-deck" type="box" pos="4 8 -0.9" size="3 2.5 0.3"/>
    <geom name="radiator" type="box" pos="-7 0 2" size="0.1 12 7"/>
    <geom name="mast" type="cylinder" fromto="0 0 -0.6 0 0 4" size="0.3" group="3"/>

    <site name="camera-port" pos="-1 -16 6"/>
    <site name="camera-starboard" pos="-1 16 6"/>
    <site name="camera-forward" pos="19 0 5"/>
    <site name="camera-keel" pos="9 0 -5"/>
    <site name="camera-aft" pos="-9 0 2"/>
    <site name="camera-nadir" pos="-1 0 -3"/>

    <body name="payload" mocap="true">
      <geom name="payload" type="box" size="0.6 0.6 0.6" group="3"/>
    </body>

    <body name="base" pos="0 0 4" euler="180 0 0">
      <body>
        <joint name="shoulder-roll" axis="0 0 1"/>
        <geom type="sphere" size="0.25" group="3"/>
        <body pos="0.25082 0 -0.175">
          <joint name="shoulder-yaw" axis="1 0 0"/>
          <geom type="sphere" size="0.25" group="3"/>
          <body pos="0.175 0 -0.25082">
            <joint name="shoulder-pitch" axis="0 0 1"/>
            <geom name="upper-boom" type="capsule" fromto="0 0 -0.3 7.61164 0 -0.3" size="0.19" group="2"/>
            <body pos="7.61164 0 -0.6">
              <joint name="elbow" axis="0 0 1"/>
              <geom name="lower-boom" type="capsule" fromto="0 0 -0.2 -7.61164 0 -0.2" size="0.19" group="2"/>
              <site name="camera-elbow" pos="0 0 -1"/>
              <body pos="-7.61164 0 -0.35">
                <joint name="wrist-pitch" axis="0 0 -1"/>
                <geom name="wrist" type="sphere" size="0.3" group="2"/>
                <body pos="-0.175 0 -0.25082">
                  <joint name="wrist-yaw" axis="1 0 0"/>
                  <geom type="sphere" size="0.25" group="3"/>
                  <body pos="-0.25082 0 -0.175">
                    <joint name="wrist-roll" axis="0 0 1"/>
                    <geom name="end-effector" type="capsule" fromto="0 0 0 0 0 -1" size="0.2" group="2"/>
                    <site name="tip" pos="0 0 -1.2"/>
                    <site name="camera-wrist" pos="0.4 0 -0.8"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>
