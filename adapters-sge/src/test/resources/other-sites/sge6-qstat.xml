<?xml version='1.0'?>
<job_info  xmlns:xsd="http://schemas.example/source/*checkout*/qstat/qstat.xsd?revision=1.11">
  <queue_info>
    <job_list state="running">
      <JB_job_number>61204</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JB_name>step</JB_name>
      <JB_owner>u101</JB_owner>
      <state>r</state>
      <JAT_start_time>2014-05-06T10:15:00</JAT_start_time>
      <queue_name>all.q@n07.hpc.cluster</queue_name>
      <slots>4</slots>
    </job_list>
    <job_list state="running">
      <JB_job_number>61230</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JB_name>QRLOGIN</JB_name>
      <JB_owner>u101</JB_owner>
      <state>r</state>
      <JAT_start_time>2014-05-06T10:15:00</JAT_start_time>
      <queue_name>big.q@n31.hpc.cluster</queue_name>
      <slots>4</slots>
    </job_list>
  </queue_info>
  <job_info>
    <job_list state="pending">
      <JB_job_number>61219</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JB_name>step</JB_name>
      <JB_owner>u101</JB_owner>
      <state>qw</state>
      <JB_submission_time>2014-05-06T10:15:00</JB_submission_time>
      <queue_name></queue_name>
      <slots>4</slots>
    </job_list>
  </job_info>
</job_info>
