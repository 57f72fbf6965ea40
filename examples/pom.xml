<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.jqsub</groupId>
    <artifactId>jqsub-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jqsub-examples</artifactId>
  <name>jqsub examples</name>
  <description>Programs that show how jqsub is used. Not published.</description>

  <properties>
    <exec.skip>false</exec.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-slurm</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-sge</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-pbs</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-loadleveler</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-lsf</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-adapters-htcondor</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-qcdoc</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.github.jqsub</groupId>
      <artifactId>jqsub-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.batch</groupId>
      <artifactId>spring-batch-core</artifactId>
      <version>5.2.6</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.h2database</groupId>
      <artifactId>h2</artifactId>
      <version>2.3.232</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
