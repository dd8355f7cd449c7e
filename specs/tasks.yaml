object: Task
operation: upsert
key: Legacy_Id__c
# Who and What can each point at several objects, which dataloader.io is not known to handle by key.
targets: [bulk2, dataloader]

source:
  file: data/activities.csv
  columns: [Activity No, Kind, Subject, Person No, Regarding, Regarding No, Due, Reminder, Done, Notes,
            Owner, Sync Id]
ignore: [Sync Id]
where: =[Kind] <> "System"

fields:
  Legacy_Id__c: Activity No
  Subject: =JOIN(" - ", [Kind], [Subject])
  WhoId: =PARENT(contacts, [Person No])
  WhatId: >-
    =CASE([Regarding],
      "Firma", PARENT(accounts, [Regarding No]),
      "Chance", PARENT(opportunities, [Regarding No]),
      NULL)
  ActivityDate:
    value: =DATEVALUE([Due])
    note: A task is due on a day, not at a time. This is the day in Berlin.
  ReminderDateTime: Reminder
  IsReminderSet: =NOT(ISBLANK([Reminder]))
  Status: =IF([Done] = "ja", "Completed", "Not Started")
  Description: Notes
  OwnerId: =IFERROR(LOOKUP(users, [Owner]), LOOKUP(users, "sales.office@example.com"))

require:
  it regards a company, a deal or nothing: =ISBLANK([Regarding No]) || IN([Regarding], "Firma", "Chance")

tests:
  - name: reminders are in Berlin time, summer time included
    given: {Activity No: A-1, Reminder: "01.07.2025 09:00"}
    expect: {ReminderDateTime: "2025-07-01T07:00:00.000Z", IsReminderSet: true}
  - name: a task about a deal points at the opportunity
    given: {Activity No: A-1, Regarding: Chance, Regarding No: V-3001}
    expect: {WhatId: V-3001}
