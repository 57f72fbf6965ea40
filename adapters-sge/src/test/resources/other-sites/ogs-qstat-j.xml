<?xml version='1.0'?>
<detailed_job_info xmlns:xsd="http://schemas.example/source/*checkout*/qstat/qstat.xsd?revision=1.11">
    <djob_info>
        <JB_job_number>41877</JB_job_number>
        <JB_submission_time>1560000000</JB_submission_time>
        <JB_owner>u101</JB_owner>
        <JB_pe>smp</JB_pe>
    </djob_info>
</detailed_job_info>
