from plystack.workflows import stages

stages.run(stages.explain)
