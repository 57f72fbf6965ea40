<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.jqsub</groupId>
    <artifactId>jqsub-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jqsub-qcdoc</artifactId>
  <name>jqsub qcdoc</name>
  <description>Recovers hung jobs and sick machines, and judges whether results can be trusted.</description>

  <properties>
    <test.forks>3</test.forks>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-pbs</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-sge</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-slurm</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
