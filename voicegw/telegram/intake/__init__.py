"""Where turns come from: updates, by poll or webhook, and the clock."""
