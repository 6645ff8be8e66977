"""The frozen records that the stages hand to each other. Nothing here reads or writes."""
