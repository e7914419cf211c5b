<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only fetches JMH. benchmarks/harness/drivers.py compiles the Java driver. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>papigen</groupId>
  <artifactId>benchmarks</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-generator-annprocess</artifactId>
      <version>1.37</version>
    </dependency>
  </dependencies>
</project>
