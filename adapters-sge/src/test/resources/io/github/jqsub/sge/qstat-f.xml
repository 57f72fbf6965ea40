<?xml version='1.0'?>
<job_info  xmlns:xsd="http://arc.liv.ac.uk/repos/darcs/sge/source/dist/util/resources/schemas/qstat/qstat.xsd">
  <queue_info>
    <Queue-List>
      <name>sThC.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
    </Queue-List>
    <Queue-List>
      <name>mThC.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
    </Queue-List>
    <Queue-List>
      <name>lThC.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
    </Queue-List>
    <Queue-List>
      <name>uThC.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
      <resource name="lopri" type="qf">1.000000</resource>
    </Queue-List>
    <Queue-List>
      <name>sThM.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
      <resource name="himem" type="qf">1.000000</resource>
    </Queue-List>
    <Queue-List>
      <name>mThM.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
      <resource name="himem" type="qf">1.000000</resource>
    </Queue-List>
    <Queue-List>
      <name>lThM.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
      <resource name="himem" type="qf">1.000000</resource>
    </Queue-List>
    <Queue-List>
      <name>uThM.q@localhost</name>
      <qtype>BP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>64</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="hc">64</resource>
      <resource name="mres" type="hc">512.000G</resource>
      <resource name="himem" type="qf">1.000000</resource>
      <resource name="lopri" type="qf">1.000000</resource>
    </Queue-List>
    <Queue-List>
      <name>qrsh.iq@localhost</name>
      <qtype>IP</qtype>
      <slots_used>0</slots_used>
      <slots_resv>0</slots_resv>
      <slots_total>32</slots_total>
      <load_avg>2.14600</load_avg>
      <arch>lx-amd64</arch>
      <resource name="mem_total" type="hl">23.538G</resource>
      <resource name="slots" type="qc">32</resource>
      <resource name="mres" type="hc">512.000G</resource>
    </Queue-List>
  </queue_info>
  <job_info>
  </job_info>
</job_info>
