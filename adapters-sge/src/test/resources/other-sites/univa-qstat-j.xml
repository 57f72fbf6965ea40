<?xml version='1.0'?>
<detailed_job_info
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="file:///opt/uge/qstat.xsd">
    <djob_info>
        <JB_job_number>305118</JB_job_number>
        <JB_job_name>notebook</JB_job_name>
        <JB_submission_time>1560000000250</JB_submission_time>
        <JB_owner>u101</JB_owner>
    </djob_info>
</detailed_job_info>
