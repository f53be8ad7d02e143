# What release 0.1.0 exported for a small pipeline with a map. The back end could not run it.
pipelineInfo:
  name: load
schemaVersion: "2.1.0"
sdkVersion: stepbind-0.1.0
root:
  dag:
    tasks:
      load:
        taskInfo:
          name: load
        componentRef:
          name: comp-load
        cachingOptions:
          enableCache: true
        retryPolicy:
          maxRetryCount: 1
      load-driver:
        taskInfo:
          name: load-driver
        componentRef:
          name: comp-load-driver
        cachingOptions:
          enableCache: true
        inputs:
          artifacts:
            a:
              taskOutputArtifact:
                producerTask: load
                outputArtifactKey: xs
            b:
              taskOutputArtifact:
                producerTask: load
                outputArtifactKey: xs
        dependentTasks:
          - load
      each-count:
        taskInfo:
          name: each-count
        componentRef:
          name: comp-each-count
        cachingOptions:
          enableCache: true
        inputs:
          artifacts:
            x:
              taskOutputArtifact:
                producerTask: load
                outputArtifactKey: xs
        dependentTasks:
          - load
      each:
        taskInfo:
          name: each
        componentRef:
          name: comp-each
        cachingOptions:
          enableCache: true
        inputs:
          artifacts:
            x:
              taskOutputArtifact:
                producerTask: load
                outputArtifactKey: xs
          parameters:
            stepbind--positions:
              taskOutputParameter:
                producerTask: each-count
                outputParameterKey: stepbind--positions
        dependentTasks:
          - load
          - each-count
        parameterIterator:
          items:
            inputParameter: stepbind--positions
          itemInput: stepbind--position
components:
  comp-load:
    outputDefinitions:
      artifacts:
        xs:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
    executorLabel: exec-load
  comp-load-driver:
    inputDefinitions:
      artifacts:
        a:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
        b:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
    executorLabel: exec-load-driver
  comp-each-count:
    inputDefinitions:
      artifacts:
        x:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
    outputDefinitions:
      parameters:
        stepbind--positions:
          parameterType: LIST
    executorLabel: exec-each-count
  comp-each-each:
    inputDefinitions:
      artifacts:
        x:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
      parameters:
        stepbind--position:
          parameterType: NUMBER_INTEGER
    outputDefinitions:
      artifacts:
        "y":
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
    executorLabel: exec-each-each
  comp-each:
    inputDefinitions:
      artifacts:
        x:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
      parameters:
        stepbind--position:
          parameterType: NUMBER_INTEGER
        stepbind--positions:
          parameterType: LIST
    outputDefinitions:
      artifacts:
        "y":
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: "0.0.1"
          isArtifactList: true
    dag:
      outputs:
        artifacts:
          "y":
            artifactSelectors:
              - producerSubtask: each-each
                outputArtifactKey: "y"
      tasks:
        each-each:
          taskInfo:
            name: each-each
          componentRef:
            name: comp-each-each
          cachingOptions:
            enableCache: true
          inputs:
            parameters:
              stepbind--position:
                componentInputParameter: stepbind--position
            artifacts:
              x:
                componentInputArtifact: x
deploymentSpec:
  executors:
    exec-load:
      container:
        image: i
        command:
          - load
        args:
          - task
          - kfp
          - load
          - load
          - "{{$}}"
    exec-load-driver:
      container:
        image: i
        command:
          - load
        args:
          - task
          - kfp
          - load
          - load_driver
          - "{{$}}"
    exec-each-count:
      container:
        image: i
        command:
          - load
        args:
          - task
          - kfp
          - load
          - each
          - "{{$}}"
    exec-each-each:
      container:
        image: i
        command:
          - load
        args:
          - task
          - kfp
          - load
          - each
          - "{{$}}"
