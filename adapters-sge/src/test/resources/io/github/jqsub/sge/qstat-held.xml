<?xml version='1.0'?>
<job_info  xmlns:xsd="http://arc.liv.ac.uk/repos/darcs/sge/source/dist/util/resources/schemas/qstat/qstat.xsd">
  <queue_info>
    <job_list state="running">
      <JB_job_number>28</JB_job_number>
      <JAT_prio>0.50000</JAT_prio>
      <JB_name>run.a1234567890123</JB_name>
      <JB_owner>tester</JB_owner>
      <state>hr</state>
      <JAT_start_time>2027-01-01T23:39:58</JAT_start_time>
      <queue_name>sThC.q@localhost</queue_name>
      <slots>1</slots>
      <tasks>1</tasks>
      <full_job_name>run.a1234567890123</full_job_name>
      <binding>NONE</binding>
    </job_list>
  </queue_info>
  <job_info>
    <job_list state="pending">
      <JB_job_number>29</JB_job_number>
      <JAT_prio>0.00000</JAT_prio>
      <JB_name>a%lt;b&amp;c</JB_name>
      <JB_owner>tester</JB_owner>
      <state>hqw</state>
      <JB_submission_time>2027-01-01T23:39:58</JB_submission_time>
      <queue_name></queue_name>
      <slots>1</slots>
      <full_job_name>a%lt;b&amp;c</full_job_name>
      <hard_req_queue>mThC.q</hard_req_queue>
      <binding>NONE</binding>
    </job_list>
    <job_list state="pending">
      <JB_job_number>30</JB_job_number>
      <JAT_prio>0.00000</JAT_prio>
      <JB_name>child.b1234567890123</JB_name>
      <JB_owner>tester</JB_owner>
      <state>hqw</state>
      <JB_submission_time>2027-01-01T23:39:58</JB_submission_time>
      <queue_name></queue_name>
      <slots>1</slots>
      <tasks>2</tasks>
      <full_job_name>child.b1234567890123</full_job_name>
      <predecessor_jobs_req>29</predecessor_jobs_req>
      <predecessor_jobs>29</predecessor_jobs>
      <binding>NONE</binding>
    </job_list>
  </job_info>
</job_info>
