// The memory that all transactions together may hold, such as '2.10GiB'. By default it is 70% of the heap.
SHOW SETTINGS 'dbms.memory.transaction.total.max' YIELD value
