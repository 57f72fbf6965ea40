<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.github.jqsub</groupId>
  <artifactId>nf-jqsub-launcher</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>Nextflow's own jars, for scripts/nextflow. Each release is a profile. It has no parent, which would change their versions.</description>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>24.10.0</id>
      <dependencies>
        <dependency>
          <groupId>io.nextflow</groupId>
          <artifactId>nextflow</artifactId>
          <version>24.10.0</version>
        </dependency>
      </dependencies>
    </profile>
    <!-- Maven Central lacks two of this release's dependencies. Only its HTTP client needs lib-trace. -->
    <profile>
      <id>25.04.4</id>
      <dependencies>
        <dependency>
          <groupId>io.nextflow</groupId>
          <artifactId>nextflow</artifactId>
          <version>25.04.4</version>
          <exclusions>
            <exclusion>
              <groupId>io.seqera</groupId>
              <artifactId>lib-trace</artifactId>
            </exclusion>
            <exclusion>
              <groupId>io.nextflow</groupId>
              <artifactId>nf-lang</artifactId>
            </exclusion>
          </exclusions>
        </dependency>
        <dependency>
          <groupId>io.nextflow</groupId>
          <artifactId>nf-lang</artifactId>
          <version>25.04.0</version>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
