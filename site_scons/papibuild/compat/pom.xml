<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only fetches japicmp. java.py runs it. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>papigen</groupId>
  <artifactId>compat</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>com.github.siom79.japicmp</groupId>
      <artifactId>japicmp</artifactId>
      <version>0.27.0</version>
    </dependency>
  </dependencies>
</project>
