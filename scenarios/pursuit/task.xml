<task id="pursuit" title="Pursuit: a mobile opponent">
  <time from="Time" unit="s"/>

  <!-- 2,000 without contact. -->
  <variable name="Distance" unit="m"/>
  <variable name="Contact" type="bool"/>
  <variable name="Fleeing" type="bool"/>
  <variable name="OpponentStrength"/>
  <variable name="Strength"/>
  <variable name="Bearing" unit="deg"/>
  <variable name="Cover" type="bool"/>

  <construct name="Completion" values="bad good"/>
  <require id="win" construct="Completion" severity="major">eventually (OpponentStrength below 0.01)</require>
  <pass major="0"/>

  <!-- Each tick costs 1, so only a win returns more than -100. -->
  <explorer world="mobile" good="-99">
    <do action="search">Search for the opponent.</do>
    <do action="run">Run: it is {Distance} m away.</do>
    <do action="crawl">Crawl: it is {Distance} m away.</do>
    <do action="fire">Fire.</do>
    <warning>Take care: from here the opponent usually gets away.</warning>
    <exercise world="close">Next, practise firing from close range.</exercise>
    <exercise world="restrained">Next, practise on an opponent that cannot get away.</exercise>
    <exercise world="mountains">Next, try the mountains.</exercise>
    <exercise world="entrenched">Next, try an entrenched opponent.</exercise>
  </explorer>
</task>
