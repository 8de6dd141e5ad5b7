"""The record of the columns' roles, and how a column is read once it has one."""
