<?xml version='1.0'?>
<unknown_jobs  xmlns:xsd="http://schemas.example/source/*checkout*/qstat/qstat.xsd?revision=1.11">
  <>
    <ST_name>77</ST_name>
  </>
</unknown_jobs>
