object: Account
operation: upsert
key: Legacy_Id__c
# This spec clears a field, which dataloader.io is not known to do.
targets: [bulk2, dataloader]

source:
  file: data/companies.csv
  columns: [Company No, Company, Group No, Kind, Sector, Street, House No, Postcode, City, Country,
            Phone, Fax, Revenue, Staff, Owner, Status, Changed By]
ignore: [Changed By]
where: =[Status] <> "gelöscht"

tables:
  types:
    values: {Kunde: Customer, Händler: Partner, Interessent: Prospect}
  countries:
    values: {D: Germany, A: Austria, CH: Switzerland}
  industries:
    ignore_case: true
    values:
      Bau: Construction
      Energie: Energy
      Handel: Retail
      IT: Technology
      Lebensmittel: Food & Beverage
      Logistik: Transportation
      Maschinenbau: Manufacturing

fields:
  Legacy_Id__c: Company No
  Name: Company
  ParentId:
    value: =PARENT(accounts, [Group No])
    note: Linked in a second pass, once every company is in the org.
  RecordTypeId: =RECORDTYPE(IF([Kind] = "Händler", "Partner", "Customer"))
  Type: =LOOKUP(types, [Kind])
  Industry: =LOOKUP(industries, [Sector])
  BillingStreet: =JOIN(" ", [Street], [House No])
  BillingPostalCode: Postcode
  BillingCity: City
  BillingCountry: =LOOKUP(countries, [Country])
  Phone: Phone
  Fax:
    value: Fax
    blank: clear
    note: The old CRM is the master for fax numbers, so one removed there is removed here.
  AnnualRevenue: Revenue
  NumberOfEmployees: Staff
  OwnerId:
    value: =IFERROR(LOOKUP(users, [Owner]), LOOKUP(users, "sales.office@example.com"))
    note: The sales office takes over from people who have left.

require:
  a German postcode has five digits: =[Country] <> "D" || LEN([Postcode]) = 5

tests:
  - name: a dealer becomes a partner
    given: {Company No: F-1, Company: Muster GmbH, Kind: Händler}
    expect: {Type: Partner}
  - name: a missing fax number is cleared, a missing phone number is kept
    given: {Company No: F-1, Company: Muster GmbH}
    expect: {Fax: =CLEAR, Phone: ""}
  - name: a postcode that lost its leading zero is caught
    given: {Company No: F-1, Company: Muster GmbH, Country: D, Postcode: 1067}
    rejected: a German postcode has five digits
  - name: deleted companies stay behind
    given: {Company No: F-1, Company: Muster GmbH, Status: gelöscht}
    filtered: true
