<?xml version="1.0" encoding="UTF-8"?>
<!-- What the folders beside this file share. Each lists its jars one by one, because the full
     dependency trees of Hive and Hadoop run to hundreds of megabytes and reach outside Maven Central. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>verglas</groupId>
  <artifactId>test-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <build>
    <defaultGoal>dependency:copy</defaultGoal>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
