"""One reader for each file format. Each gives named variables, with whatever units and labels it states."""
