"""The files of models: folders, exports, migrations, cards and the Hub."""
