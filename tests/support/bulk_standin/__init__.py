"""A loopback stand-in for Bulk API 2.0 ingest, which shares no code with mapc.

It follows the documentation and has not been compared with an org. Where Salesforce's behaviour is
unknown (a datetime with no zone, `#N/A` in a relationship column, a parent in the same job) it refuses,
so that nothing can come to rely on it.
"""

from .client import BulkStandIn, Results
from .refusals import JobRefused

__all__ = ["BulkStandIn", "JobRefused", "Results"]
