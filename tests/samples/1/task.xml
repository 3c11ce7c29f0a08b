<task id="pace">
  <time rate="1"/>
  <variable name="Speed" unit="km/h" tolerance="0.5"/>
  <construct name="Safety" values="bad good"/>
  <rule id="fast">Speed above 70 -> Safety = bad</rule>
</task>
