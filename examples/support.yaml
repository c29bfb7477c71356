# Support tickets arrive by webhook and a model sorts them. When it is unsure, a person decides.
# Each then leaves by webhook, with its team and its urgency among its properties.
#
# Set CLASSIFIER_URL and CLASSIFIER_MODEL below to any OpenAI-compatible API, and then:
#
#   cadence spaces create --key SUPPORT --name Support
#   cadence credentials create --space SUPPORT --name classifier-key
#   cadence credentials create --space SUPPORT --name dispatch-url      # where sorted tickets go
#   cadence credentials create --space SUPPORT --name dispatch-secret   # from openssl rand -base64 32
#   cadence apply -f examples/support.yaml
#   cadence inbound-sources update helpdesk --space SUPPORT
#   cadence worker run --space SUPPORT --pool classifiers
#
#   curl http://127.0.0.1:7420/inbound/SUPPORT/helpdesk -H "Authorization: Bearer $SECRET" \
#     -d '{"id": 17, "from": "ada@example.com", "subject": "Charged twice", "body": "Please refund one."}'

space:
  key: SUPPORT

inbound:
  helpdesk:
    scheme: token
    rules:
      new-ticket:
        external_id: "ticket:{{ event.id }}"  # A ticket that is sent twice makes one task.
        create_task:
          workflow: tickets
          title: "{{ event.subject }}"
          description: "{{ event.body }}"
          properties:
            from: "{{ event.from }}"

workflows:
  tickets:
    name: Tickets
    auto_advance_enabled: true
    stages:
      classify:
        rules:
          - assign: classifiers
          - check: confident
          - all_passed: sorted
          - any_failed: unsure
      unsure:
        rules:
          - check: confirmed
          - all_passed: sorted
          - any_failed: {hold: The team is wrong. Correct the property and pass the check confirmed.}
      sorted:
        rules:
          - resolve: completed

webhooks:
  dispatch:
    url_credential: dispatch-url
    secret_credential: dispatch-secret
    events: [task.moved]
    stages: [tickets/sorted]

checks:
  confident:
    name: The model is sure of the team
    pools: [classifiers]
  confirmed:
    name: A person has confirmed the team
    people_only: true

pools:
  classifiers:
    worker: classifier
    size: 4
    runtime: external

workers:
  classifier:
    kind: Classifier
    env:
      CLASSIFIER_URL: https://llm.example.com/v1
      CLASSIFIER_MODEL: small-model
      CLASSIFIER_API_KEY: {credential: classifier-key}
    input:
      questions:
        - {key: team, type: choice, question: "Which team should answer?", choices: [billing, technical, sales]}
        - {key: urgent, type: yes_no, question: "Does it need an answer today?"}
        - {key: confidence, type: number, question: "How sure are you of the team?", min: 0, max: 1}
    output:
      properties:
        team: "{{ result.team }}"
        urgent: "{{ result.urgent }}"
      checks:
        confident: "{% if result.confidence >= 0.8 %}passed{% else %}failed{% endif %}"
