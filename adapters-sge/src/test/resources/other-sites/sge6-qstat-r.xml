<?xml version='1.0'?>
<job_info  xmlns:xsd="http://schemas.example/source/*checkout*/qstat/qs
tat.xsd?revision=1.11">
  <queue_info>
    <Queue-List>
      <name>main.q@n01</name>
      <qtype>BIP</qtype>
      <slots_used>4</slots_used>
      <slots_total>4</slots_total>
      <resource name="qname" type="qf">main.q</resource>
      <resource name="h_rt" type="qf">infinity</resource>
      <job_list state="running">
        <JB_job_number>57</JB_job_number>
        <JAT_prio>0.50500</JAT_prio>
        <JB_name>step</JB_name>
        <JB_owner>u101</JB_owner>
        <state>r</state>
        <JAT_start_time>2014-05-06T10:15:00</JAT_start_time>
        <slots>4</slots>
        <full_job_name>step</full_job_name>
        <hard_request name="h_rt" resource_contribution="0.000000">900</hard_request>
        <hard_req_queue>main.q</hard_req_queue>
      </job_list>
    </Queue-List>
  </queue_info>
  <job_info>
    <job_list state="pending">
      <JB_job_number>63</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JB_name>step</JB_name>
      <JB_owner>u101</JB_owner>
      <state>qw</state>
      <JB_submission_time>2014-05-06T10:15:00</JB_submission_time>
      <slots>4</slots>
      <tasks>2-14:3</tasks>
      <full_job_name>step</full_job_name>
      <hard_request name="h_rt" resource_contribution="0.000000">900</hard_request>
      <hard_req_queue>main.q</hard_req_queue>
    </job_list>
    <job_list state="pending">
      <JB_job_number>51</JB_job_number>
      <JAT_prio>0.50500</JAT_prio>
      <JB_name>step</JB_name>
      <JB_owner>u101</JB_owner>
      <state>hqw</state>
      <JB_submission_time>2014-05-06T10:15:00</JB_submission_time>
      <slots>4</slots>
      <full_job_name>step</full_job_name>
      <hard_request name="h_rt" resource_contribution="0.000000">900</hard_request>
      <hard_req_queue>main.q</hard_req_queue>
    </job_list>
  </job_info>
</job_info>
