<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="claimcheck" tests="4" failures="1" errors="2" skipped="0" time="214.500">
  <testsuite name="Kubernetes v1.19" tests="1" failures="0" errors="1" skipped="0" time="0.000">
    <properties>
      <property name="Kubernetes" value="v1.19"></property>
      <property name="Driver" value="reference"></property>
      <property name="claimcheck" value="v0.1.0"></property>
    </properties>
    <testcase name="expansion/online" classname="kubernetes-1_19.expansion" time="0.000">
      <error message="no node image can be had on this host" type="not-run">no node image can be had on this host</error>
    </testcase>
  </testsuite>
  <testsuite name="Kubernetes v1.29.4" tests="3" failures="1" errors="1" skipped="0" time="214.500">
    <properties>
      <property name="Kubernetes" value="v1.29.4"></property>
      <property name="Runtime" value="containerd 1.7.24"></property>
      <property name="Kernel" value="6.12.0"></property>
      <property name="Cgroup" value="v2"></property>
      <property name="Image source" value="packages"></property>
      <property name="Sidecars" value="csi-provisioner v3.6.4"></property>
      <property name="NFS client" value="kernel"></property>
      <property name="Encryption" value="dm-crypt"></property>
      <property name="Driver" value="reference"></property>
      <property name="Seeded fault" value="no-resize"></property>
      <property name="Label filter" value="core"></property>
      <property name="Spec filter" value="expansion/online, reclaim/csi-delete"></property>
      <property name="claimcheck" value="v0.1.0"></property>
      <property name="Started" value="2026-03-01T12:00:00Z"></property>
    </properties>
    <testcase name="expansion/online" classname="kubernetes-1_29.expansion" time="124.100">
      <failure message="waited 2m0s for 5Gi" type="failed">waited 2m0s for 5Gi&#xA;last seen: 1Gi&#xA;&#xA;Rerun: claimcheck run --spec expansion/online</failure>
      <system-out>Step: growing the claim (2m0s)</system-out>
    </testcase>
    <testcase name="reclaim/csi-delete" classname="kubernetes-1_29.reclaim" time="8.250">
      <system-out>Observed: the backend’s volume is gone</system-out>
    </testcase>
    <testcase name="error 1" classname="kubernetes-1_29.run" time="0.000">
      <error message="a node’s logs could not be saved" type="run">a node’s logs could not be saved</error>
    </testcase>
  </testsuite>
</testsuites>
