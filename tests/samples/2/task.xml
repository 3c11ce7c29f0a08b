<task id="pace" title="Keeping to the limit">
  <time rate="1"/>
  <variable name="Speed" unit="km/h"/>
  <construct name="Safety" values="bad good"/>
  <rule id="speeding" penalty="hard" severity="major">Speed above 50 -> Safety = bad</rule>
  <rule id="steady" penalty="hard">Speed ≤ 50 -> Safety = good</rule>
  <hint rule="speeding">Slow down.</hint>
  <situation id="road" when="Speed above 0" mistakes="speeding">
    <factor id="hurry" when="Speed above 45">hurrying</factor>
  </situation>
  <pass major="0"/>
</task>
