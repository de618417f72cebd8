<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of Flink with Iceberg. Flink's libraries come with it, and Hive's are listed one by one. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>verglas</groupId>
    <artifactId>test-jars</artifactId>
    <version>0</version>
  </parent>
  <artifactId>flink</artifactId>
  <packaging>pom</packaging>

  <build>
    <defaultGoal>dependency:copy-dependencies dependency:copy</defaultGoal>
    <plugins><plugin>
      <artifactId>maven-dependency-plugin</artifactId>
      <configuration><artifactItems>
        <!-- Hive's client -->
        <item><groupId>org.apache.hive</groupId><artifactId>hive-metastore</artifactId><version>2.3.10</version></item>
        <item><groupId>org.apache.hive</groupId><artifactId>hive-common</artifactId><version>2.3.10</version></item>
        <item><groupId>org.apache.hive</groupId><artifactId>hive-serde</artifactId><version>2.3.10</version></item>
        <item><groupId>org.apache.hive</groupId><artifactId>hive-storage-api</artifactId><version>2.8.1</version></item>
        <item><groupId>org.apache.hive.shims</groupId><artifactId>hive-shims-0.23</artifactId><version>2.3.10</version></item>
        <item><groupId>org.apache.hive.shims</groupId><artifactId>hive-shims-common</artifactId><version>2.3.10</version></item>
        <item><groupId>org.apache.thrift</groupId><artifactId>libthrift</artifactId><version>0.16.0</version></item>
        <item><groupId>org.apache.thrift</groupId><artifactId>libfb303</artifactId><version>0.9.3</version></item>
        <item><groupId>com.google.guava</groupId><artifactId>guava</artifactId><version>14.0.1</version></item>
        <item><groupId>org.datanucleus</groupId><artifactId>javax.jdo</artifactId><version>3.2.0-m3</version></item>

        <!-- Hadoop -->
        <item><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client-api</artifactId><version>3.3.6</version></item>
        <item><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client-runtime</artifactId><version>3.3.6</version></item>

        <!-- Logging, all of it to standard error -->
        <item><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></item>
        <item><groupId>org.slf4j</groupId><artifactId>jcl-over-slf4j</artifactId><version>1.7.36</version></item>
        <item><groupId>org.slf4j</groupId><artifactId>log4j-over-slf4j</artifactId><version>1.7.36</version></item>
      </artifactItems></configuration>
    </plugin></plugins>
  </build>

  <dependencies>
    <dependency><groupId>org.apache.flink</groupId><artifactId>flink-clients</artifactId><version>2.1.1</version></dependency>
    <dependency><groupId>org.apache.flink</groupId><artifactId>flink-connector-base</artifactId><version>2.1.1</version></dependency>
    <dependency><groupId>org.apache.flink</groupId><artifactId>flink-connector-files</artifactId><version>2.1.1</version></dependency>
    <dependency><groupId>org.apache.flink</groupId><artifactId>flink-table-api-java-bridge</artifactId><version>2.1.1</version></dependency>
    <dependency><groupId>org.apache.flink</groupId><artifactId>flink-table-planner-loader</artifactId><version>2.1.1</version></dependency>
    <dependency><groupId>org.apache.flink</groupId><artifactId>flink-table-runtime</artifactId><version>2.1.1</version></dependency>
    <dependency><groupId>org.apache.iceberg</groupId><artifactId>iceberg-flink-runtime-2.1</artifactId><version>1.12.0</version></dependency>
  </dependencies>
</project>
