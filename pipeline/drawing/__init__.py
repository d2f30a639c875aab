"""Drawing with matplotlib, without pyplot. Imported only when something is drawn."""
