<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of Spark with Iceberg. Spark's own POMs fix the versions of its libraries and stay
     within Maven Central, so they are taken whole. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>verglas</groupId>
    <artifactId>test-jars</artifactId>
    <version>0</version>
  </parent>
  <artifactId>spark</artifactId>
  <packaging>pom</packaging>

  <build><defaultGoal>dependency:copy-dependencies</defaultGoal></build>

  <dependencyManagement><dependencies>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-parent_2.13</artifactId><version>4.1.4</version><type>pom</type><scope>import</scope></dependency>
  </dependencies></dependencyManagement>

  <dependencies>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-sql_2.13</artifactId><version>4.1.4</version></dependency>
    <dependency><groupId>org.apache.spark</groupId><artifactId>spark-hive_2.13</artifactId><version>4.1.4</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-spark-runtime-4.1_2.13</artifactId><version>1.12.0</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-aws-bundle</artifactId><version>1.12.0</version></dependency>
  </dependencies>
</project>
