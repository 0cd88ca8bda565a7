"""Any model behind one small interface. Each kind is one adapter; asking, saving and marking are shared."""
