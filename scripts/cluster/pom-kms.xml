<?xml version="1.0" encoding="UTF-8"?>
<!-- The key server of the federated cluster. It runs on these jars alone, since pom.xml's have another Jersey. -->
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
