<?xml version='1.0'?>
<job_info  xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <queue_info>
    <job_list state="running">
      <JB_job_number>930417</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JAT_ntix>0.40000</JAT_ntix>
      <JB_nurg>0.10000</JB_nurg>
      <JB_urg>4000</JB_urg>
      <JB_project>lab.p</JB_project>
      <JB_department>defaultdepartment</JB_department>
      <JB_name>step</JB_name>
      <JB_owner>u101</JB_owner>
      <state>r</state>
      <JAT_start_time>2014-05-06T10:15:00</JAT_start_time>
      <queue_name>short.q@n12</queue_name>
      <slots>4</slots>
      <cpu_usage>45.00000</cpu_usage>
      <mem_usage>3.20000</mem_usage>
      <tickets>5200</tickets>
      <JAT_share>0.12000</JAT_share>
    </job_list>
  </queue_info>
  <job_info>
    <job_list state="pending">
      <JB_job_number>930420</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JAT_ntix>0.40000</JAT_ntix>
      <JB_nurg>0.10000</JB_nurg>
      <JB_urg>4000</JB_urg>
      <JB_project>lab.p</JB_project>
      <JB_department>defaultdepartment</JB_department>
      <JB_name>step</JB_name>
      <JB_owner>u101</JB_owner>
      <state>hqw</state>
      <JB_submission_time>2014-05-06T10:15:00</JB_submission_time>
      <queue_name></queue_name>
      <slots>4</slots>
      <tickets>5200</tickets>
      <JAT_share>0.12000</JAT_share>
    </job_list>
  </job_info>
</job_info>