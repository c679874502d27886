"""Where each reply's time went: stage records, reports and alerts."""
