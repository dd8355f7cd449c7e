```yaml
object: Thing__c
```
