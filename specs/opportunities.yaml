object: Opportunity
operation: upsert
key: Legacy_Id__c

source:
  file: data/deals.csv
  columns: [Deal No, Company No, Title, Phase, Net, Discount, Close, Origin, Owner]
where: =[Phase] <> "Test"

tables:
  # Kept in a file so that the sales team can edit it in Excel.
  phases:
    file: data/phases.csv
    key: Phase
    value: Stage
  origins:
    values: {Messe: Trade Show, Internet: Web, Anruf: Phone Inquiry, Empfehlung: Partner Referral}

let:
  discount: =BLANKVALUE(VALUE([Discount]), 0)

fields:
  Legacy_Id__c: Deal No
  AccountId: =PARENT(accounts, [Company No])
  Name: Title
  StageName: =LOOKUP(phases, [Phase])
  Probability: =LOOKUP(phases.[Probability], [Phase])
  Amount:
    value: =ROUND([Net] * (100 - discount) / 100, 2)
    note: The old CRM keeps the discount apart, as a percentage. Amount is what the customer pays.
  CloseDate: Close
  LeadSource: =LOOKUP(origins, [Origin])
  OwnerId: =IFERROR(LOOKUP(users, [Owner]), LOOKUP(users, "sales.office@example.com"))

require:
  the discount is between 0 and 100: =discount >= 0 && discount <= 100
  a won deal has an amount: =[Phase] <> "gewonnen" || NOT(ISBLANK([Net]))

tests:
  - name: the discount comes off the amount
    given: {Deal No: V-1, Title: Wartung, Phase: Angebot, Close: 03.04.2025, Net: "1.000,00", Discount: "2,5"}
    expect: {Amount: 975.00, StageName: Proposal/Price Quote, Probability: 60}
  - name: an unknown phase is not guessed
    given: {Deal No: V-1, Title: Wartung, Phase: ruht, Close: 03.04.2025}
    rejected: StageName
