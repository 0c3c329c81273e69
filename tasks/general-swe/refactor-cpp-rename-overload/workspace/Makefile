libshow.a: timer.o player.o editor.o
	$(AR) rcs $@ $^

%.o: %.cpp timer.h units.h show.h
	g++ -std=c++20 -c $<
