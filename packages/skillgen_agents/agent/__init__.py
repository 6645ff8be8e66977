"""An agent file -> AgentSpec (reader) -> Plan (validation) -> an SDK's own agent (build, backends)."""
