"""The files of users and devices, as plain records. Errors name the file and the line."""
