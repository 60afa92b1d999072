"""CSV and TSV tables, and the exports of other makers among them."""
