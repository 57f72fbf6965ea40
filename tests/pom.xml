<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.github.jqsub</groupId>
    <artifactId>jqsub-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jqsub-tests</artifactId>
  <name>jqsub tests</name>
  <description>The engine's tests on a simulated cluster, and the tests that span several modules. Not published.</description>

  <properties>
    <test.forks>3</test.forks>
    <test.tries>50</test.tries>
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
    <!-- Runs the compiled tests on the NFS testbed, which is too slow for Maven. -->
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-console</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- CI simulates more graphs than a quick build has time for. -->
    <profile>
      <id>checks</id>
      <activation>
        <property>
          <name>env.CI</name>
        </property>
      </activation>
      <properties>
        <test.tries>800</test.tries>
        <test.compiler />
      </properties>
    </profile>
  </profiles>
</project>
