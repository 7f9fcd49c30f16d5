<?xml version="1.0" encoding="UTF-8"?>
<!-- The key server of `with-cluster` for encryption zones. It runs on the jars of pom.xml. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>bayesmill</groupId>
  <artifactId>kms</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-kms</artifactId>
      <version>3.4.2</version>
    </dependency>
  </dependencies>
</project>
