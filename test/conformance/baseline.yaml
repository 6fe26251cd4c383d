# Every check that does not succeed, as "scenario:check STATUS" under the revision that it runs at. The run fails
# if any other check fails, warns or is skipped, and if an entry here no longer occurs with this status.

- reason: >-
    A2A has nothing like prompts, so the bridge does not declare that capability, nor completions, which are for
    the arguments of prompts and resource templates.
  2025-11-25:
    - completion-complete:completion-complete FAILURE
    - prompts-list:prompts-list FAILURE
    - prompts-get-simple:prompts-get-simple FAILURE
    - prompts-get-with-args:prompts-get-with-args FAILURE
    - prompts-get-embedded-resource:prompts-get-embedded-resource FAILURE
    - prompts-get-with-image:prompts-get-with-image FAILURE
  2026-07-28:
    - completion-complete:completion-complete FAILURE
    - prompts-list:prompts-list FAILURE
    - prompts-get-simple:prompts-get-simple FAILURE
    - prompts-get-with-args:prompts-get-with-args FAILURE
    - prompts-get-embedded-resource:prompts-get-embedded-resource FAILURE
    - prompts-get-with-image:prompts-get-with-image FAILURE
    - caching:sep-2549-prompts-list-caching-hints FAILURE
    - input-required-result-non-tool-request:sep-2322-non-tool-incomplete FAILURE
    - server-stateless:sep-2575-server-sends-prompts-list-changed-on-subscription SKIPPED

- reason: >-
    The suite reads fixed test:// URIs, or the first one listed. The bridge's only resources are the sealed links
    in its results. They are not listed, and their content never changes, so it does not declare subscriptions.
  2025-11-25:
    - resources-read-text:resources-read-text FAILURE
    - resources-read-binary:resources-read-binary FAILURE
    - resources-templates-read:resources-templates-read FAILURE
    - resources-subscribe:resources-subscribe FAILURE
    - resources-unsubscribe:resources-unsubscribe FAILURE
  2026-07-28:
    - resources-read-text:resources-read-text FAILURE
    - resources-read-binary:resources-read-binary FAILURE
    - resources-templates-read:resources-templates-read FAILURE
    - caching:sep-2549-resources-read-caching-hints SKIPPED

- reason: >-
    An A2A agent has no way to ask for sampling or roots, so the bridge never does. These checks need a tool that
    asks for one of them.
  2025-11-25:
    - tools-call-sampling:tools-call-sampling FAILURE
  2026-07-28:
    - input-required-result-basic-sampling:sep-2322-sampling-incomplete FAILURE
    - input-required-result-basic-list-roots:sep-2322-list-roots-incomplete FAILURE
    - input-required-result-multiple-input-requests:sep-2322-multiple-inputs-incomplete FAILURE
    - input-required-result-capability-check:sep-2322-respect-client-capabilities FAILURE
    - server-stateless:sep-2575-server-rejects-undeclared-capability FAILURE
    - server-stateless:sep-2575-missing-capability-http-400 FAILURE

- reason: The bridge does not declare logging. What an agent says while it works is sent as progress.
  2025-11-25:
    - logging-set-level:logging-set-level FAILURE
    - tools-call-with-logging:tools-call-with-logging FAILURE

- reason: >-
    Before 2026-07-28, elicitation over HTTP needs a session: the capability and the answer each come in another
    request, which any instance may get. The bridge keeps no sessions, so the question goes to the model. Over
    stdio, which the suite cannot test, it does elicit.
  2025-11-25:
    - tools-call-elicitation:tools-call-elicitation FAILURE
    - elicitation-sep1034-defaults:elicitation-sep1034-general FAILURE
    - elicitation-sep1330-enums:elicitation-sep1330-general FAILURE

- reason: >-
    Sessions and resumable streams are optional, and would tie a client to one instance. A client that loses a
    stream goes on with the task's handle.
  2025-11-25:
    - server-sse-multiple-streams:server-sse-multiple-streams-session WARNING
    - server-sse-polling:server-sse-polling-session WARNING
    - server-sse-polling:server-sse-priming-event WARNING
    - server-sse-polling:server-sse-retry-field WARNING

- reason: >-
    The suite wants the fixed input key "user_name", and in the second check answers it with no requestState. The
    bridge derives a key from each question, and needs the requestState to know which task is being answered.
  2026-07-28:
    - input-required-result-basic-elicitation:sep-2322-elicitation-incomplete FAILURE
    - input-required-result-ignore-extra-params:sep-2322-ignore-unexpected-params WARNING

- reason: The check needs two input requests at once. A paused A2A task has one question.
  2026-07-28:
    - tasks-mrtr-input:tasks-mrtr-partial-fulfillment FAILURE

- reason: The check needs a tool that refuses clients without Tasks. Every tool of the bridge serves them too.
  2026-07-28:
    - tasks-required-task-error:sep-2663-server-returns-missing-capability-when-required FAILURE

- reason: >-
    The check needs a tool that asks its question before there is a task. An A2A question always belongs to a
    task, so a client of the Tasks extension gets that task, with the status input_required.
  2026-07-28:
    - tasks-mrtr-composition:sep-2663-mrtr-synchronous-before-task-creation FAILURE

- reason: This version of the suite skips the scenario for every server.
  2026-07-28:
    - tasks-status-notifications:tasks-status-notifications SKIPPED
