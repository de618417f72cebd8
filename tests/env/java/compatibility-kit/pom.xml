<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of Apache Iceberg's REST Compatibility Kit, on local files. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>verglas</groupId>
    <artifactId>test-jars</artifactId>
    <version>0</version>
  </parent>
  <artifactId>compatibility-kit</artifactId>
  <packaging>pom</packaging>

  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId>
    <configuration><artifactItems>
      <!-- The kit. Its classes only choose a client and flags: the tests are those of iceberg-core. -->
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-open-api</artifactId><version>1.11.0</version><classifier>tests</classifier></item>
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-open-api</artifactId><version>1.11.0</version><classifier>test-fixtures</classifier></item>
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-core</artifactId><version>1.12.0</version><classifier>tests</classifier></item>
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-api</artifactId><version>1.12.0</version><classifier>tests</classifier></item>

      <!-- JUnit, with its launcher, and AssertJ -->
      <item><groupId>org.junit.platform</groupId><artifactId>junit-platform-console-standalone</artifactId><version>1.14.4</version></item>
      <item><groupId>org.assertj</groupId><artifactId>assertj-core</artifactId><version>3.27.7</version></item>
      <item><groupId>net.bytebuddy</groupId><artifactId>byte-buddy</artifactId><version>1.18.7</version></item>

      <!-- Iceberg -->
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-api</artifactId><version>1.12.0</version></item>
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-core</artifactId><version>1.12.0</version></item>
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-common</artifactId><version>1.12.0</version></item>
      <item><groupId>org.apache.iceberg</groupId><artifactId>iceberg-bundled-guava</artifactId><version>1.12.0</version></item>

      <!-- Iceberg's libraries -->
      <item><groupId>org.apache.avro</groupId><artifactId>avro</artifactId><version>1.12.2</version></item>
      <item><groupId>com.github.ben-manes.caffeine</groupId><artifactId>caffeine</artifactId><version>3.2.4</version></item>
      <item><groupId>org.roaringbitmap</groupId><artifactId>RoaringBitmap</artifactId><version>1.6.23</version></item>
      <item><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-core</artifactId><version>2.22.2</version></item>
      <item><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-databind</artifactId><version>2.22.2</version></item>
      <item><groupId>com.fasterxml.jackson.core</groupId><artifactId>jackson-annotations</artifactId><version>2.22</version></item>

      <!-- The HTTP client. Jetty is left out, so the kit cannot start its own server. -->
      <item><groupId>org.apache.httpcomponents.client5</groupId><artifactId>httpclient5</artifactId><version>5.6.4</version></item>
      <item><groupId>org.apache.httpcomponents.core5</groupId><artifactId>httpcore5</artifactId><version>5.4.3</version></item>
      <item><groupId>org.apache.httpcomponents.core5</groupId><artifactId>httpcore5-h2</artifactId><version>5.4.3</version></item>

      <!-- Hadoop -->
      <item><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client-api</artifactId><version>3.3.6</version></item>
      <item><groupId>org.apache.hadoop</groupId><artifactId>hadoop-client-runtime</artifactId><version>3.3.6</version></item>

      <!-- Logging, all of it to standard error -->
      <item><groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>1.7.36</version></item>
      <item><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></item>
      <item><groupId>org.slf4j</groupId><artifactId>jcl-over-slf4j</artifactId><version>1.7.36</version></item>
    </artifactItems></configuration>
  </plugin></plugins></build>
</project>
