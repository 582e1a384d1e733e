// Message passing through a plain location. With FLAG = 0 the reader does not wait for the flag: a data race.
const FLAG = 1;
shared ready = 0;
plain data = 0;

thread Writer {
    data := 42;
    if FLAG { ready := 1; }
}

thread Reader {
    if FLAG { await ready == 1; }
    got := data;
}

never final FLAG && Reader.got != 42;
