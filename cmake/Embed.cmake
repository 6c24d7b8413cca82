# Makes a text file into a C string: cmake -DNAME=symbol -DINPUT=file -DOUTPUT=file.c -P Embed.cmake

file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "const char ${NAME}[] = {${bytes}0};\n")
