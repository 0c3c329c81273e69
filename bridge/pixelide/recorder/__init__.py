"""Recording a person at the IDE."""
