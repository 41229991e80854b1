"""An analysis as a page, a workbook, or a list in the terminal."""
